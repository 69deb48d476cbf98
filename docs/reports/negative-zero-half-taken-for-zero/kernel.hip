// --arch gfx90a --block 1 --arg out.coerce=zeros:16 --arg in.coerce=hex:003c003c
// Elements 0 and 2 should be -0. Element 2 is +0.
typedef _Float16 half4 __attribute__((ext_vector_type(4)));

extern "C" __attribute__((global)) void k(half4 *out, const _Float16 *in) {
  unsigned i = __builtin_amdgcn_workitem_id_x();
  out[i] = half4{-0.0f16, in[2 * i], -0.0f16, in[2 * i + 1]};
}
