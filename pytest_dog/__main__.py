from pytest_dog.cli import main

main(prog_name="dog")
