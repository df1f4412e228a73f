greeting: hello
port: 80
