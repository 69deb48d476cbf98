"""The stated limits. Input past one is refused, and a run past one is inconclusive."""

FILE_BYTES = 8 << 20
NESTING = 64
TYPE_CHARACTERS = 1 << 16  # Named structs are written out in full, which can grow exponentially.
BLOCK_THREADS = 1024
LAUNCH_THREADS = 4096
ARGUMENT_BYTES = 1 << 20  # All arguments together.
DYNAMIC_SHARED_BYTES = 48 << 10
MEMORY_BYTES = 16 << 20  # Everything that one interpreted launch allocates.
STACK_BYTES = 16 << 10  # Per thread, in the IR.
VALUE_BYTES = 4096  # One SSA value.
BINDING_ARRAY = 8  # Buffers in an array of bindings.
CALL_DEPTH = 48
REFERENCE_STEPS = 100_000
EMULATOR_STEPS = 1_000_000  # For PTX with no reference run to take a budget from.
COMPILE_SECONDS = 30.0
COMPILE_MEMORY_BYTES = 8 << 30
TOOL_OUTPUT_BYTES = 64 << 20  # What one run of a tool prints, on both streams together.
GPU_SECONDS = 10.0
