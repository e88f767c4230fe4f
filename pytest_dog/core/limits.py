"""The stated limits. Input past one is refused by name."""

MIB = 1024 * 1024

GRAPH_FILE_BYTES = 16 * MIB
GOALS = 50_000
NESTING = 64
OBJECT_BYTES = 256 * MIB
SCRIPT_OUTPUT_BYTES = 16 * MIB
VERIFIER_SECONDS = 15 * 60
