// --arch sm_80 --block 1 --arg x=16842753 --arg out=zeros:2
// 16842753 is nearer to 16908288 than to 16777216, which it stores.
extern "C" __attribute__((global)) void k(__bf16 *out, unsigned x) {
  *out = (__bf16)x;
}
