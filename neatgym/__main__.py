from neatgym.cli import main

main()
