from ccfqa.cli import main

main()
