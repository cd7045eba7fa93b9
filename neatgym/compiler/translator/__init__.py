"""Translates ordinary Python into machine code, specialised to the live objects that it works on.

`program.translate` walks the syntax tree of a function and of all that it calls. What is constant
is evaluated in Python; the rest becomes LLVM IR. Kinds only ever widen, and the walk is repeated
until none does. Library functions are plain Python in `neatgym.compiler.library`, and are
translated in the same way. Whatever the code cannot do ends the call with a `Stop`, after which
the caller plays that episode in Python.
"""
