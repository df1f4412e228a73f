# Runs in the database's Pod, and prints what it has done.
set -eu
test -n "$DB_PASSWORD"
for table in orders products; do
  if [ ! -e "/data/$table" ]; then
    touch "/data/$table"
    echo "created $table"
  fi
done
