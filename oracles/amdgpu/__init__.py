"""An emulator of AMDGPU machine code, written from AMD's ISA guides. It runs the assembly that LLVM prints."""
