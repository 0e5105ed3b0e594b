# shellcheck shell=bash
# Gives each node a cgroup tree of its own, placed so that the caller's limits go on holding for its pods.

cgroup_v2() { [[ $(stat -f -c %T /sys/fs/cgroup) == cgroup2fs ]]; }

# Prints "CONTROLLERS PATH" for each v1 hierarchy, as in "cpu,cpuacct /user.slice".
v1_hierarchies() { sed -nE 's/^[0-9]+:([^:]+):/\1 /p' /proc/self/cgroup; }

own_v2_cgroup() { echo "/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)"; }

# make_cgroup DIR: `down` removes it again.
make_cgroup() {
  mkdir -p "$1"
  echo "$1" >>"$STATE/cgroups"
}

enter_v1_cgroups() {
  local controllers path target root parent
  while read -r controllers path; do
    read -r target root < <(findmnt -rn -t cgroup -O "$controllers" -o TARGET,FSROOT) || continue
    parent=$target${path#"${root%/}"}
    make_cgroup "$parent/$1"
    if [[ $controllers == *cpuset* ]]; then cp "$parent"/cpuset.{cpus,mems} "$parent/$1"; fi
    echo $$ >"$parent/$1/cgroup.procs"
  done <<<"$(v1_hierarchies)"
}

# In v2 a cgroup cannot both hold processes and pass controllers on, so its processes move one level down. The
# machine's root, which has no cgroup.type, is exempt.
pass_controllers_on() {
  local dir=$1 pid
  for _ in {1..10}; do
    if [[ -e $dir/cgroup.type ]]; then
      mkdir -p "$dir/processes"
      for pid in $(<"$dir/cgroup.procs"); do echo "$pid" 2>/dev/null >"$dir/processes/cgroup.procs" || true; done
    fi
    # Fails if one of them has forked meanwhile.
    sed -E 's/[^ ]+/+&/g' "$dir/cgroup.controllers" >"$dir/cgroup.subtree_control" && return
  done
  die "cannot enable the controllers of the cgroup $dir"
}

enter_v2_cgroup() {
  local parent
  parent=$(own_v2_cgroup)
  parent=${parent%/processes}
  pass_controllers_on "$parent"
  make_cgroup "$parent/$1"
  echo $$ >"$parent/$1/cgroup.procs"
}

# exec_in_cgroup NAME CMD...: becomes CMD, alone in a new cgroup.
exec_in_cgroup() {
  local slice
  if ! cgroup_v2; then
    enter_v1_cgroups "$1"
  elif [[ ! -d /run/systemd/system ]]; then
    enter_v2_cgroup "$1"
  else
    # The tree is systemd's. It gives us a scope in the caller's slice, and removes that once it is empty.
    slice=$(own_v2_cgroup | grep -oP '^/sys/fs/cgroup(/[^/]+\.slice)*/\K[^/]+\.slice') || slice=system.slice
    exec systemd-run --quiet --collect --scope --unit="$1-$$" --slice="$slice" --property=Delegate=yes "${@:2}"
  fi
  exec "${@:2}"
}

# In new cgroup and mount namespaces: makes the cgroup that we are in look like the whole machine's.
mount_own_cgroups() {
  local controllers dir unified=false
  ! cgroup_v2 || unified=true
  # A new /sys shows the node's own network devices, and has no cgroups mounted.
  umount --lazy /sys
  mount -t sysfs sysfs /sys
  if $unified; then
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    pass_controllers_on /sys/fs/cgroup
    return
  fi
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while read -r controllers _; do
    dir=/sys/fs/cgroup/${controllers#name=}
    mkdir "$dir"
    mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$dir"
  done <<<"$(v1_hierarchies)"
}

remove_cgroups() {
  local dir
  [[ -f $STATE/cgroups ]] || return 0
  while read -r dir; do
    [[ ! -d $dir ]] || find "$dir" -depth -type d -delete
  done <"$STATE/cgroups"
}
