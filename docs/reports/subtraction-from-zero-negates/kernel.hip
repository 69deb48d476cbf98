// --arch gfx90a --block 1 --arg x=0.0 --arg y=1.0
// With x = 0 and y = 1 it should store +0, and stores -0.
extern "C" __attribute__((global)) void k(float *out, float x, float y) {
  *out = (0.0f - x) * y;
}
