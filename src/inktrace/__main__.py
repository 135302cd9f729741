from inktrace.cli.app import main

main()
