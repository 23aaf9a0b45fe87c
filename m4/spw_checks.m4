# What the checks for libraries share.

# SPW_TRY_LINK(NAME, INCLUDES, BODY, IF-FOUND, IF-NOT)
# Links a program with $NAME_CPPFLAGS and $NAME_LIBS, and hands both to the Makefile.
AC_DEFUN([SPW_TRY_LINK], [
  spw_saved_CPPFLAGS=$CPPFLAGS
  spw_saved_LIBS=$LIBS
  CPPFLAGS="$$1_CPPFLAGS $CPPFLAGS"
  LIBS="$$1_LIBS $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([$2], [$3])], [$4], [$5])
  CPPFLAGS=$spw_saved_CPPFLAGS
  LIBS=$spw_saved_LIBS
  AC_SUBST([$1_CPPFLAGS])
  AC_SUBST([$1_LIBS])
])

# SPW_SORT_FLAGS(NAME, WORDS)
# Sorts a compiler's command line into $NAME_CPPFLAGS and $NAME_LIBS. Headers become system headers,
# which our warnings leave alone, and libraries are found again at run time with no module loaded.
AC_DEFUN([SPW_SORT_FLAGS], [
  for spw_word in $2; do
    spw_value=$(echo "$spw_word" | cut -c 3-)
    case $spw_word in
      (-I/usr/include | -L/usr/lib | -L/usr/lib64) ;;
      (-I*) $1_CPPFLAGS="$$1_CPPFLAGS -isystem $spw_value" ;;
      (-L/usr/lib/* | -l* | -Wl,*) $1_LIBS="$$1_LIBS $spw_word" ;;
      (-L*) $1_LIBS="$$1_LIBS $spw_word -Wl,-rpath,$spw_value" ;;
    esac
  done
])

# SPW_MISSING(WHAT, REMEDY)
# Notes something that the build needs, so that one run of configure names all that is missing.
AC_DEFUN([SPW_MISSING], [
  AC_MSG_RESULT([no])
  spw_missing="$spw_missing
  * $1
      $2"
])

AC_DEFUN([SPW_STOP_IF_MISSING], [
  AS_IF([test -n "$spw_missing"], [AC_MSG_ERROR([Spillway also needs:$spw_missing
config.log has the details, and docs/install.md more advice.])])
])
