# Shows Doxygen the plain comments of a header, which it would drop. One before any declaration
# describes the file; a later one heads the declarations that follow it.

/^\/\/( |$)/ {
  if (!in_comment) {
    printf "%s", (in_group ? "/** @} */ " : "") (has_declared ? "/** @name\n" : "/** @file\n")
  }
  in_comment = 1
  print substr($0, 3)
  next
}
in_comment {
  in_comment = 0
  in_group = has_declared
  printf "%s", (in_group ? "@{ */ " : "*/ ")
}
in_group && /^}  \/\/ namespace/ {
  in_group = 0
  printf "/** @} */ "
}
/^[A-Za-z]/ && !/^namespace/ { has_declared = 1 }
{ print }
