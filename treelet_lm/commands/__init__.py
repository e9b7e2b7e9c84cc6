"""What the commands that run a `Model` over whole files and tables compute."""
