#!/bin/sh
got=$(BLOG_URL=blog.example sh src/publish.sh "First Post")
echo "expected blog.example/first-post, got $got"
[ "$got" = "blog.example/first-post" ]
