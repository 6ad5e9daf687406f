"""The ``compile`` command, which has no options."""


def compile_loops() -> None:
    """Compile the fast loops now, as in a container's build, so that no later run has to."""
    from ..workflows.first_run import compile_all

    print("Compiling. This takes about half a minute.")
    compile_all()
    print("Done. Later runs on this kind of processor start at once.")
