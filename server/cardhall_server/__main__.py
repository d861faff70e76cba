from cardhall_cli import main

main(prog_name="cardhall")
