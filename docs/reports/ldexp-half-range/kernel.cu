// --arch sm_80 --block 1 --arg in=hex:0064 --arg exponent=-100 --arg out=zeros:2
// 1024 times 2 to the -100 should be 0, and is 2 to the -10.
extern "C" __attribute__((global)) void k(_Float16 *out, const _Float16 *in, int exponent) {
  *out = __builtin_ldexpf16(*in, exponent);
}
