// --arch gfx90a --block 1 --arg n=6 --arg i=1
// With n = 6 and i = 1 it should store 7, and stores whatever is on the stack.
extern "C" __attribute__((global)) void k(int *out, int n, int i) {
  int *a = (int *)__builtin_alloca(n * sizeof(int));
  a[i] = 7;
  *out = a[1];
}
