"""`python -m stepwell`."""

from stepwell.cli.start import main

main()
