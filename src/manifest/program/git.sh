#!/bin/sh
# kustomize runs this as git, to fetch a remote base. It passes the `ref` of the base's URL as the
# last argument, where `--upload-pack=COMMAND` would make git run that command.
for last; do :; done
case "$1 $last" in
  'fetch -'*) echo "the ref of a remote base starts with a dash" >&2 && exit 128 ;;
esac
# That option only works over ssh and on local paths, so ssh is allowed only once it is ruled out.
GIT_ALLOW_PROTOCOL=$GIT_ALLOW_PROTOCOL:ssh exec "$NODEGATE_GIT" "$@"
