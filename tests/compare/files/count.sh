#!/bin/sh
echo "$# arguments in $ME: $*"
