// --arch sm_80 --block 1 --arg i=1 --arg out=zeros:1
// With i = 1 it should store 7, and stores 6.
extern "C" __attribute__((global)) void k(char *out, long i) {
  static __attribute__((shared)) char counts[2];
  counts[1] = 6;
  __atomic_fetch_add(&counts[i], 1, __ATOMIC_RELAXED);
  *out = counts[1];
}
