from flowseg.cli import main

main()
