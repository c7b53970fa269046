"""Tables of what each feed has set."""
