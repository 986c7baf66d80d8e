"""`python -m conspect`."""

from conspect.cli.main import main

main()
