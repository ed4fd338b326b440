"""Which kind of memory suits a namespace, judged by what varies between its episodes."""
