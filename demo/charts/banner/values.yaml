text: Open
colour: green
