"""The stated limits. Input past one is refused, and a run past one is inconclusive."""

FILE_BYTES = 8 << 20
NESTING = 64
TYPE_CHARACTERS = 1 << 16  # Named structs are written out in full, which can grow exponentially.
EXPANDED_CHARACTERS = 32 << 20  # A file's named types, attribute groups and splats, written out at every use.
BLOCK_THREADS = 1024
LAUNCH_THREADS = 4096
ARGUMENT_BYTES = 1 << 20  # All arguments together.
MADE_UP_ARGUMENT_BYTES = 4 << 20  # The same, where the user gives none.
DYNAMIC_SHARED_BYTES = 48 << 10
MEMORY_BYTES = 16 << 20  # Everything that one interpreted launch allocates.
STACK_BYTES = 16 << 10  # Per thread, in the IR.
VALUE_BYTES = 4096  # One SSA value.
LAUNCH_VALUE_BYTES = 2 << 20  # One SSA value in all threads together. A vector's element counts as at least a byte.
REFERENCE_HELD_BYTES = 128 << 20  # What the reference takes to hold the SSA values of all calls in progress.
EMULATOR_HELD_BYTES = 256 << 20  # The same for the emulator's registers and parameters.
EMULATOR_MEMORY_BYTES = 8 * MEMORY_BYTES
EMULATOR_VARIABLES = 3840  # With buffers. One that is larger than 1 MiB counts once for each MiB.
FUSABLE_MULTIPLIES = 256  # Those with `contract` that one launch runs, each element of a vector counted.
BINDING_ARRAY = 8  # Buffers in an array of bindings.
CALL_DEPTH = 48
REFERENCE_STEPS = 100_000
EMULATOR_STEPS = 1_000_000  # For PTX with no reference run to take a budget from.
EMULATOR_TOTAL_STEPS = 4 * EMULATOR_STEPS  # With such a budget. Diverged threads take turns, and all turns count.
# Processor time for one launch. A step's cost grows with its threads and its types, so steps alone do not bound it.
REFERENCE_SECONDS = 20.0
EMULATOR_SECONDS = 20.0
COMPILE_SECONDS = 30.0
COMPILE_MEMORY_BYTES = 8 << 30
TOOL_OUTPUT_BYTES = 64 << 20  # What one run of a tool prints, on both streams together.
GPU_SECONDS = 10.0
