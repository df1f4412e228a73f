port  = 80
image = "web"
train = "spring"
