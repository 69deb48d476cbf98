"""What the reference knows, does not know, and refuses."""

import pytest

from oracles.reference import Indeterminate, Misaligned, Undefined, interpret
from warpsmith.backends.targets import AMDGPU
from warpsmith.case import Case, Launch
from warpsmith.ir.edit import map_functions, map_instructions
from warpsmith.ir.parser import parse_module


def expect(body, before="", launch=None, size=4):
    """`body` has its lines separated by `;`. If it defines %r, that i32 is stored."""
    lines = [
        "%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()",
        *body.split(";"),
        "store i32 %r, ptr %out" if "%r =" in body else "",
    ]
    text = (
        before
        + "\ndefine ptx_kernel void @k(ptr %out, ptr readonly %in) {\nentry:\n"
        + "\n".join(lines)
        + "\nret void\n}"
    )
    return interpret(Case(parse_module(text), "k", launch or Launch(), (bytes(size), bytes([1, 0xFE, 3, 4]))))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r = add nsw i32 2147483647, 1", "????????"),
        ("%r = add nuw i32 2147483647, 1", "00000080"),
        ("%r = or disjoint i32 3, 1", "????????"),
        ("%r = lshr exact i32 3, 1", "????????"),
        ("%r = select i1 true, i32 7, i32 poison", "07000000"),
        ("%r = and i32 poison, 0", "????????"),
        ("%f = freeze i32 poison; %r = and i32 %f, 255", "??000000"),
        ("%u = shl i32 undef, 16; %r = add i32 %u, 258", "0201????"),
        ("%c = freeze i1 undef; %r = select i1 %c, i32 256, i32 257", "??010000"),
        ("%r = srem i32 -7, 2", "ffffffff"),
        ("%h = call half @llvm.nvvm.fabs.ftz.f16(half 0xH8001); store half %h, ptr %out", "00000000"),
        ("%w = mul i200 -1, 3; %h = ashr i200 %w, 190; %r = trunc i200 %h to i32", "ffffffff"),
        ("%b = load i1, ptr %in; %r = sext i1 %b to i32", "ffffffff"),
        ("%p = getelementptr i8, ptr %in, i32 1; %b = load i1, ptr %p; %r = zext i1 %b to i32", "????????"),
        ("store i1 true, ptr %out", "??000000"),
        ("store { i8, i16 } { i8 1, i16 2 }, ptr %out", "01??0200"),
        ("store <4 x i4> <i4 10, i4 9, i4 12, i4 5>, ptr %out", "9a5c0000"),
        ("%v = insertelement <2 x i16> poison, i16 5, i32 1; store <2 x i16> %v, ptr %out", "????0500"),
        ("%r = extractelement <2 x i32> zeroinitializer, i32 2", "????????"),
        ("%a = alloca i32; store i8 9, ptr %a; %r = load i32, ptr %a", "09??????"),
        ("%r = ptrtoint ptr %in to i32", "00??????"),
        ("%p = getelementptr i8, ptr %in, i32 3; %a = ptrtoint ptr %p to i64; %b = ptrtoint ptr %in to i64;"
         "%d = sub i64 %a, %b; %r = trunc i64 %d to i32", "03000000"),
        ("%a = alloca ptr; store ptr %in, ptr %a; %p = load ptr, ptr %a; %r = load i32, ptr %p", "01fe0304"),
        ("%p = getelementptr i8, ptr %in, i32 4; %c = icmp eq ptr %p, %out; %r = zext i1 %c to i32", "00000000"),
        ("%a = alloca i8; %p = getelementptr i8, ptr %a, i32 1; %c = icmp eq ptr %p, %out; %r = zext i1 %c to i32", "??000000"),
        ("%p = getelementptr i8, ptr %in, i32 256; %c = icmp eq ptr %p, %out; %r = zext i1 %c to i32", "??000000"),
        ("%n = fdiv float 0.0, 0.0; %c = fcmp uno float %n, 1.0; %r = zext i1 %c to i32", "01000000"),
        ("%b = load i8, ptr %in, !range !{i8 -2, i8 2}; %r = zext i8 %b to i32", "01000000"),
        ("%b = load i8, ptr %in, !range !{i8 2, i8 1}; %r = zext i8 %b to i32", "????????"),
        ("%r = call range(i32 1, 9) i32 @llvm.ctpop.i32(i32 0)", "????????"),
        ("%r = call i32 @llvm.lround.i32.f32(float -2.5)", "fdffffff"),
        ("%r = call i32 @llvm.lrint.i32.f64(double 1.0e10)", "????????"),
        ("%f = call float @llvm.ldexp.f32.i32(float 1.5, i32 -149); %r = bitcast float %f to i32", "02000000"),
        ("%f = call float @llvm.nvvm.sin.approx.f(float 1.0); %r = bitcast float %f to i32", "??6a573f"),
        ("%r = call i32 @llvm.nvvm.ldg.global.i.i32.p0(ptr %in, i32 4)", "01fe0304"),
        ("%v = call <2 x i16> @llvm.vector.reverse.v2i16(<2 x i16> <i16 1, i16 2>); store <2 x i16> %v, ptr %out", "02000100"),
        ("%p = getelementptr i8, ptr %in, i32 3; %q = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -4); %r = load i32, ptr %q", "01fe0304"),
        ("%r = fptoui float -1.0 to i32", "????????"),
        ("%o = call i32 @llvm.nvvm.atomic.dec.gen.i.cta.i32.p0(ptr %out, i32 7)", "07000000"),
        ("%o = call i32 @llvm.nvvm.atomic.cas.gen.i.sys.i32.p0(ptr %out, i32 0, i32 9); %r = add i32 %o, 2", "02000000"),
        ("%o = call i32 @llvm.nvvm.atomic.cas.gen.i.sys.i32.p0(ptr %out, i32 0, i32 9)", "09000000"),
        ("store <2 x i8> <i8 poison, i8 1>, ptr %out", "??010000"),
        ("store <4 x i4> <i4 poison, i4 1, i4 2, i4 3>, ptr %out", "????0000"),
        ("%r = call i32 @llvm.fptosi.sat.i32.f32(float 1.0e10)", "ffffff7f"),
        ("%z = fadd nsz float -0.0, -0.0; %r = bitcast float %z to i32", "000000??"),
    ],
)  # fmt: skip
def test_known_and_unknown_bytes(body, expected):
    assert expect(body).buffers[0].hex() == expected


def test_a_stored_i1_is_compared_in_its_one_bit():
    out = expect("store i1 true, ptr %out").buffers[0]
    assert (out.data[0] & 1, out.unknown[0]) == (1, 0xFE)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("%r = sdiv i32 -2147483648, -1", "least integer"),
        ("%r = udiv i32 1, poison", "poison as a divisor"),
        ("br i1 poison, label %a, label %a; a:", "poison as a branch"),
        ("store i32 0, ptr %in", "read-only"),
        ("%r = load i32, ptr null", "null pointer"),
        ("%p = getelementptr i8, ptr %out, i32 1; store i16 0, ptr %p, align 2", "aligned to 2"),
        (
            "%p = getelementptr inbounds i8, ptr %in, i32 5; %q = getelementptr i8, ptr %p, i32 -5; %r = load i32, ptr %q",
            "poison",
        ),
        ("%p = addrspacecast ptr %in to ptr addrspace(3); %r = load i32, ptr addrspace(3) %p", "poison"),
        (
            "%s = call ptr @llvm.stacksave(); %a = alloca i32; call void @llvm.stackrestore(ptr %s); store i32 0, ptr %a",
            "dead",
        ),
        ("%a = alloca i32; call void @llvm.stackrestore(ptr %a)", "stacksave did not give"),
        ("%p = call ptr @leak(); store i32 0, ptr %p", "dead"),
        ("%r = load i32, ptr %out, !invariant.load !{}", "invariant"),
        (
            "%p = getelementptr i8, ptr %out, i32 1; call void @llvm.memcpy.p0.p0.i32(ptr %p, ptr %out, i32 2, i1 false)",
            "overlap",
        ),
        ("%r = call i32 @llvm.ctpop.i32(i32 noundef undef)", "noundef"),
        ("%a = alloca ptr; store ptr null, ptr %a; %p = load ptr, ptr %a, !nonnull !{}, !noundef !{}", "noundef"),
        ("unreachable; a:", "unreachable"),
    ],
)
def test_undefined_behaviour(body, reason):
    with pytest.raises(Undefined, match=reason):
        expect(body, "define ptr @leak() {\n%a = alloca i32\nret ptr %a\n}")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("%c = freeze i1 poison; br i1 %c, label %a, label %a; a:", "not fixed"),
        ("call void @elsewhere()", "another module"),
        ("%x = call i64 @llvm.readsteadycounter()", "llvm.readsteadycounter is not modelled"),
        ('call void asm "trap", ""()', "not modelled"),
        ("br label %a; a:; br label %a; b:", "steps"),
        ("%a = alloca [100000000000 x i64]", "stack"),
        ("%v = load [100000000000 x {}], ptr %in", "larger than the limit"),
        ("call void @again()", "nest deeper"),
    ],
)
def test_what_it_cannot_tell(body, reason):
    with pytest.raises(Indeterminate, match=reason):
        expect(body, "declare void @elsewhere()\ndefine void @again() {\ncall void @again()\nret void\n}")


EXCHANGE = """%mine = getelementptr i8, ptr {space} {base}, i32 %t; %n = trunc i32 %t to i8; store i8 %n, ptr {space} %mine; {barrier};
    %u = xor i32 %t, 1; %other = getelementptr i8, ptr {space} {base}, i32 %u; %v = load i8, ptr {space} %other; {barrier};
    %o = getelementptr i8, ptr %out, i32 %t; store i8 %v, ptr %o"""
BARRIER = "call void @llvm.nvvm.barrier0()"
SHARED = "@s = addrspace(3) global [4 x i8] undef"


def test_a_barrier_orders_a_block_and_nothing_else():
    body = EXCHANGE.format(space="addrspace(3)", base="@s", barrier=BARRIER)
    assert expect(body, SHARED, Launch(1, 4)).buffers[0].hex() == "01000302"
    with pytest.raises(Undefined, match="race"):
        expect(body.replace(BARRIER, ""), SHARED, Launch(1, 4))
    with pytest.raises(Undefined, match="race"):
        expect(EXCHANGE.format(space="", base="%out", barrier=BARRIER), launch=Launch(2, 4))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%a = atomicrmw add ptr %out, i32 %t monotonic", "06000000"),
        ("%a = atomicrmw xchg ptr %out, i32 %t monotonic", "????????"),
        ("%a = atomicrmw add ptr %out, i32 %t monotonic; %b = atomicrmw xor ptr %out, i32 1 monotonic", "????????"),
        ("%a = atomicrmw add ptr %out, i32 1 monotonic; %b = atomicrmw add ptr %out, i32 %a monotonic", "????????"),
    ],
)
def test_atomics_are_known_only_if_order_cannot_matter(body, expected):
    assert expect(body, launch=Launch(1, 4)).buffers[0].hex() == expected


def test_fusing_has_two_right_answers():
    x, y = "0x3FF0010000000000", "0xBFF0020000000000"
    for body in (
        f"%f = call float @llvm.fmuladd.f32(float {x}, float {x}, float {y})",
        f"%m = fmul contract float {x}, {x}; %f = fadd contract float %m, {y}",
    ):
        expectation = expect(body + "; %r = bitcast float %f to i32")
        assert sorted(variant[0].hex() for variant in expectation.variants) == ["00000000", "00008033"]


def test_a_contracted_fma_by_one_may_fuse_as_a_sum():
    expectation = expect(
        "%m = fmul contract bfloat 0xRC2E6, 0xR3F81;"
        "%f = call contract bfloat @llvm.fma.bf16(bfloat %m, bfloat 1.0, bfloat 0xR42FF);"
        "%h = bitcast bfloat %f to i16; %r = zext i16 %h to i32"
    )
    assert sorted(variant[0].hex() for variant in expectation.variants) == ["38410000", "3a410000"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [("contract", "contract nnan ninf", "??c00000"), ("contract", "contract", "02c00000"), ("", "contract nnan ninf", "02c00000")],
)  # fmt: skip
def test_contraction_may_leave_out_the_rounding_between_two_operations_on_halves(first, second, expected):
    body = f"%q = fdiv {first} half -2.0, 0xH3BFF; %f = fdiv {second} half %q, 0xH3BFF; store half %f, ptr %out"
    assert expect(body).buffers[0].hex() == expected


SLOT = "%a = alloca [8 x i8], align 4; store i32 1, ptr %a; %p = getelementptr i8, ptr %a, i64 4; store i32 1, ptr %p;"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("%q = getelementptr i8, ptr %p, i64 4; store i32 2, ptr %q", "offset 8 of an object of 8"),
        ("%q = getelementptr i8, ptr %p, i64 -5; store i8 2, ptr %q", "offset -1"),
        ("%q = getelementptr i8, ptr %a, i64 2; store i32 2, ptr %q", "aligned to 4"),
        ("store i64 2, ptr %a, align 8", "aligned to 8"),
        ("call void @llvm.lifetime.end.p0(ptr %a); store i32 2, ptr %p", "dead"),
        ("%x = load i8, ptr %in; store i8 2, ptr %in", "read-only"),
    ],
)
def test_a_pointer_that_has_been_used_is_still_checked(body, reason):
    with pytest.raises(Undefined, match=reason):
        expect(SLOT + body)


@pytest.mark.parametrize(("at_call", "kind"), [(4, Undefined), (16, Misaligned)])
def test_only_the_call_makes_a_byval_source_certainly_misaligned(at_call, kind):
    callee = "define internal void @f(ptr byval(i32) align 16 %p) {\nret void\n}"
    with pytest.raises(Undefined) as raised:
        expect(
            f"%p = getelementptr i8, ptr %out, i64 4; call void @f(ptr byval(i32) align {at_call} %p)", callee, size=8
        )
    assert raised.type is kind


def test_variadic_arguments_of_a_kernel_are_not_modelled():
    text = "define ptx_kernel void @k(...) {\n%list = alloca ptr\ncall void @llvm.va_start.p0(ptr %list)\nret void\n}"
    with pytest.raises(Indeterminate, match="va_start"):
        interpret(Case(parse_module(text), "k", Launch(), ()))


def test_an_amdgpu_barrier_does_not_borrow_the_fences_of_an_equal_one():
    text = """define amdgpu_kernel void @k(ptr %out) {
        %t = call i32 @llvm.amdgcn.workitem.id.x()
        %own = getelementptr i8, ptr %out, i32 %t
        fence release
        call void @llvm.amdgcn.s.barrier()
        fence acquire
        store i8 1, ptr %own
        call void @llvm.amdgcn.s.barrier()
        %first = load i8, ptr %out
        ret void
    }"""
    # In IR that was built and not parsed, no line number tells the two barriers apart.
    module = map_functions(
        parse_module(text), lambda kernel: map_instructions(kernel, lambda one: [one._replace(line=0)])
    )
    with pytest.raises(Undefined, match="race"):
        interpret(Case(module, "k", Launch(1, 2), (bytes(2),), target=AMDGPU))


@pytest.mark.parametrize(
    ("name", "x", "y", "scale", "allowed"),
    [
        ("smul.fix", 3, -2, 1, {-3}),
        ("smul.fix", 3, -3, 1, {-5, -4}),  # -2.25 may be rounded either way.
        ("umul.fix.sat", 200, 200, 2, {255}),
        ("smul.fix.sat", -100, 100, 2, {-128}),
        ("udiv.fix", 6, 4, 1, {3}),
        ("udiv.fix", 3, 4, 1, {1, 2}),
        ("sdiv.fix.sat", -128, -1, 0, {127}),
        ("smul.fix", 100, 100, 2, "does not fit"),
        ("udiv.fix.sat", 1, 0, 2, "divides by zero"),
        ("clmul", 0b110, 0b11, None, {0b1010}),
    ],
)
def test_expanded_arithmetic(name, x, y, scale, allowed):
    call = f"call i8 @llvm.{name}.i8(i8 {x}, i8 {y}{'' if scale is None else f', i32 {scale}'})"
    case = Case(
        parse_module(f"define ptx_kernel void @k(ptr %out) {{\n%r = {call}\nstore i8 %r, ptr %out\nret void\n}}"),
        "k",
        Launch(),
        (b"U",),
    )
    if isinstance(allowed, str):
        with pytest.raises(Undefined, match=allowed):
            interpret(case)
    else:
        buffer, (first, *others) = interpret(case).buffers[0], [one % 256 for one in allowed]
        assert buffer.unknown[0] == sum(first ^ other for other in others)
        assert (buffer.data[0] ^ first) & ~buffer.unknown[0] == 0


@pytest.mark.parametrize(
    ("space", "read_as", "is_defined"), [(1, "ptr", True), (3, "ptr", False), (1, "ptr addrspace(3)", False)]
)
def test_a_global_address_has_the_bits_of_its_flat_one_on_amdgpu(space, read_as, is_defined):
    text = f"""@shared = addrspace(3) global i8 undef
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
      %slot = alloca i64, addrspace(5)
      store i64 0, ptr addrspace(5) %slot
      store ptr addrspace({space}) {"%out" if space == 1 else "@shared"}, ptr addrspace(5) %slot
      %punned = load {read_as}, ptr addrspace(5) %slot
      store i8 7, {read_as} %punned
      ret void
    }}"""
    case = Case(parse_module(text), "k", Launch(), (bytes(1),), target=AMDGPU)
    if is_defined:
        assert interpret(case).buffers[0].data.tolist() == [7]
    else:
        with pytest.raises(Indeterminate):
            interpret(case)
