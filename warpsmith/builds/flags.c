// The runtime of -fsanitize-coverage=inline-bool-flag,pc-table: it notes where the flags and their addresses are.

#include <stdint.h>

struct {
  char *first, *end;
  uintptr_t *addresses;
} LLVMEdges;

void __sanitizer_cov_bool_flag_init(char *first, char *end) {
  LLVMEdges.first = first;
  LLVMEdges.end = end;
}

void __sanitizer_cov_pcs_init(uintptr_t *first, uintptr_t *end) { LLVMEdges.addresses = first; }
