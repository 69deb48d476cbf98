"""One module per family of features. Importing a module adds its rows to the table."""

from generators.families import (  # noqa: F401
    aggregates,
    allocas,
    booleans,
    byval,
    calls,
    control,
    floats,
    folds,
    globals_,
    handles,
    integers,
    memory,
    nvvm,
    promotion,
    resources,
    spaces,
    threads,
    variables,
    vectors,
    wide,
)
