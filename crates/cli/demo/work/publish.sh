#!/bin/sh
# Prints the address of the post with this title.
echo "$(sed -n 's/^BLOG_URL=//p' .env)/$(sh src/slug.sh "$1")"
