@python "%~dpn0" %*
