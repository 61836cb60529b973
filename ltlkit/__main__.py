"""`python -m ltlkit` runs the command line."""

from ltlkit.cli import main

if __name__ == "__main__":
    main()
