// --arch sm_80 --block 1 --arg a=f64:1*16 --arg b=f64:2*16
// It should swap the two vectors. Both end up with the old value of b.
typedef double double16 __attribute__((ext_vector_type(16)));

extern "C" __attribute__((global)) void k(double16 *a, double16 *b) {
  double16 old = *a;
  *a = *b;
  *b = old;
}
