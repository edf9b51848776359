#!/usr/bin/env bash
# Sourced by the commands in this folder: installs and builds what they need, and starts their JVMs.
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../..")
classes="$here/target/classes:$here/target/lib/*"

build() (
  cd "$root" || exit
  local sources stamp=$here/target/sources.cksum
  sources=$(find itests/packages "$here/pom.xml" "$here/src/main" -type f -exec cksum {} + | LC_ALL=C sort | cksum)
  [[ -f $stamp && $(<"$stamp") == "$sources" ]] && exit
  itests/install-packages conda-benchmarks.txt
  echo "benchmarks: building"
  mvn --batch-mode --quiet -Dquick -Dmaven.test.skip=true package -pl itests/benchmarks -am </dev/null
  echo "$sources" >"$stamp"
)

# Prints the newest JDK's java, or nothing if there is no JDK 25.
java_25() {
  local jdk
  for jdk in "${JAVA_25_HOME:-}" /usr/lib/jvm/*-25 /usr/lib/jvm/*-25-*; do
    if [[ $jdk && -x $jdk/bin/java ]]; then
      echo "$jdk/bin/java"
      return
    fi
  done
}

# Replaces this shell with one of the programs that start benchmarks. It must take next to no CPU from them.
drive() {
  [[ $built_before ]] || "$root/weft" --version >/dev/null
  exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData \
    -Dbenchmarks.root="$root" -Dbenchmarks.java25="$(java_25)" \
    -cp "$classes:$root/features/container/target/home/bundles/*" "io.weft.benchmarks.$1" "${@:2}"
}

# Commands that another one starts, and the tests, use the build as it is.
built_before=${WEFT_BENCHMARKS_BUILT:-}
[[ $built_before ]] || build >&2
export WEFT_BENCHMARKS_BUILT=true
