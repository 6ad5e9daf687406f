"""``python -m sklearn_prosody`` is the command line."""

from .cli.app import main

if __name__ == "__main__":
    main()
