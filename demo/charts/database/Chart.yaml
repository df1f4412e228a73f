apiVersion: v2
name: database
description: A stand-in for a database, which keeps its tables as files
version: 1.0.0
