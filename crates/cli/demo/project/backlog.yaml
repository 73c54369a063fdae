version: 1
spec: [PLAN.md] # it asks for one thing that no task covers
tasks:
  - id: "1"
    title: Mend the slugs of titles
    files: [src/slug.sh, tests/**]
    criteria:
      - Capitals become lower-case letters
      - No slug ends with a hyphen
    verify: sh tests/slug.sh

  - id: "2"
    title: Count the words of a post
    files: [src/words.sh, tests/**]
    criteria:
      - Several spaces in a row separate two words, and no more
    verify: sh tests/words.sh

  - id: "3"
    title: Print a post's public address
    description: The blog's host is in the variable BLOG_URL.
    files: [src/publish.sh]
    depends: ["1"]
    verify: sh tests/publish.sh

  - id: "4"
    title: Read dates such as 03/04/2026
    files: [src/date.sh]
    verify: sh tests/date.sh
