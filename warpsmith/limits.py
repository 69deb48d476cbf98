"""The stated limits. Input past one is refused, and a run past one is inconclusive."""

# Input.
FILE_BYTES = 8 << 20
NESTING = 64
TYPE_CHARACTERS = 1 << 16  # Named structs are written out in full, which can grow exponentially.
EXPANDED_CHARACTERS = 32 << 20  # A file's types, attribute groups and splats, written out at every use.
BLOCK_THREADS = 1024
LAUNCH_THREADS = 4096
ARGUMENT_BYTES = 1 << 20  # All arguments together.
MADE_UP_ARGUMENT_BYTES = 4 << 20  # All arguments together, where the user gives none.
DYNAMIC_SHARED_BYTES = 48 << 10

# One launch on the reference.
MEMORY_BYTES = 16 << 20  # Everything that it allocates.
STACK_BYTES = 16 << 10  # Per thread, in the IR.
VALUE_BYTES = 4096  # One SSA value.
LAUNCH_VALUE_BYTES = 2 << 20  # One SSA value in all threads together. Each element counts as at least a byte.
REFERENCE_HELD_BYTES = 128 << 20  # The values of all calls in progress, at about 8 bytes an element and thread.
FUSABLE_MULTIPLIES = 256  # Rounded products under `contract` that are kept exactly. Later ones are intervals.
BINDING_ARRAY = 8  # Buffers in an array of bindings.
CALL_DEPTH = 48
REFERENCE_STEPS = 100_000
REFERENCE_SECONDS = 20.0  # Of processor time. Steps do not bound it: their cost grows with threads and types.

# One launch on the emulator.
EMULATOR_MEMORY_BYTES = 8 * MEMORY_BYTES
EMULATOR_VARIABLES = 3840  # Buffers count too, and a large variable counts once for each MiB.
EMULATOR_HELD_BYTES = 256 << 20  # The registers and parameters of all calls in progress.
EMULATOR_STEPS = 1_000_000  # For PTX with no reference run to take a budget from.
EMULATOR_TOTAL_STEPS = 4 * EMULATOR_STEPS  # For PTX with a budget. Diverged threads take turns, and all turns count.
EMULATOR_SECONDS = 20.0  # Of processor time.

# Tools and devices.
COMPILE_SECONDS = 30.0
COMPILE_MEMORY_BYTES = 8 << 30
TOOL_OUTPUT_BYTES = 64 << 20  # What one run of a tool prints, on both streams together.
GPU_SECONDS = 10.0
