// --arch sm_80 --block 1 --arg in=hex:1122334455667788 --arg out=zeros:1
// It should store in->bytes[5], which is 0x66 here. That byte is not passed to the callee.
union Either {
  struct { int count; char flag; } record;
  char bytes[8];
};

__attribute__((device, noinline)) char sixth(Either value, int at) { return value.bytes[at]; }

extern "C" __attribute__((global)) void k(char *out, const Either *in) {
  *out = sixth(*in, 5 + __nvvm_read_ptx_sreg_tid_x());
}
