# A throwaway PostgreSQL server on loopback, for the tests. Source this file.

as_postgres() {
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

start_postgres() {
  if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || ! command -v sqlite3 >/dev/null ||
    ! PATH=$PATH:/usr/sbin command -v pgbouncer >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y postgresql pgbouncer sqlite3 >/dev/null
  fi
  postgres_bin=$(dirname "$(compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -n 1)")
  postgres_home=$(as_postgres mktemp -d)
  local password port
  password=$(python3 -c 'import secrets; print(secrets.token_hex(12))')
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  echo "$password" | as_postgres tee "$postgres_home/password" >/dev/null
  as_postgres "$postgres_bin/initdb" -D "$postgres_home/data" -U tallyflow -E UTF8 --locale C.UTF-8 \
    --auth scram-sha-256 --pwfile "$postgres_home/password" >/dev/null
  as_postgres "$postgres_bin/pg_ctl" -D "$postgres_home/data" -l "$postgres_home/log" -w start \
    -o "-h 127.0.0.1 -p $port -k $postgres_home -c fsync=off" >/dev/null
  export TALLYFLOW_TEST_POSTGRES="postgresql://tallyflow:$password@127.0.0.1:$port/postgres"
}

stop_postgres() {
  if [ -n "${postgres_home:-}" ]; then
    as_postgres "$postgres_bin/pg_ctl" -D "$postgres_home/data" -m immediate stop >/dev/null || true
    rm -rf "$postgres_home"
  fi
}
