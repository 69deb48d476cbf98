// --arch sm_80 --block 1 --arg i=0 --arg out=zeros:16
// From LLVM 23 on, with i = 0 it should store four ones, and stores the second row.
typedef float float4 __attribute__((ext_vector_type(4)));

extern "C" __attribute__((global)) void k(float4 *out, int i) {
  static const float4 table[2] = {{1, 1, 1, 1}, {2, 3, 4, 5}};
  *out = table[i];
}
