// --arch sm_80 --block 1 --arg in=hex:81478047 --arg out=zeros:2
// With 66048 and 65536 it should store 512, and stores a NaN.
extern "C" __attribute__((global)) void k(_Float16 *out, const __bf16 *in) {
  *out = (_Float16)((float)in[0] - (float)in[1]);
}
