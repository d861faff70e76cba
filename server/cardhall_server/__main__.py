from cardhall_server.cli import main

main(prog_name="cardhall")
