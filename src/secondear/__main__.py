"""`python -m secondear` is the `secondear` command."""

from secondear.cli.main import main

main()
