# Sourced by the other scripts. Everything made goes under WORK. To point kubectl and helm at the
# cluster, source it yourself.
HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
REPO=$(realpath "$HERE/../..")
WORK=$(realpath -m "${WORK:-${TMPDIR:-/tmp}/cardhall-cluster}")
RELEASED=$WORK/released
STATE=$WORK/state
: "${API_PORT:=16443}" "${KUBELET_PORT:=20250}" "${ETCD_PORT:=12379}" "${PEER_PORT:=12380}"
export PATH=$WORK/tools/bin:$PATH:/usr/sbin
export KUBECONFIG=$STATE/kubeconfig KUBECACHEDIR=$STATE/cache
export HELM_CACHE_HOME=$STATE/helm HELM_CONFIG_HOME=$STATE/helm HELM_DATA_HOME=$STATE/helm

say() { echo "== $(date +%T) $*"; }

# within SECONDS COMMAND...: repeats the command until it succeeds.
within() {
  local end=$((SECONDS + $1))
  shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < end)) || { echo "timed out: $*" >&2; return 1; }
    sleep 2
  done
}

# start NAME COMMAND...: runs it in the background, for down.sh to stop.
start() {
  local name=$1
  shift
  "$@" </dev/null >>"$STATE/$name.log" 2>&1 &
  echo $! >"$STATE/$name.pid"
}

# The guest reaches the API server and nothing else; the API server reaches the kubelet.
boot() {
  local net=user,restrict=on,ipv6=off,model=virtio-net-pci
  net+=",hostfwd=tcp:127.0.0.1:$KUBELET_PORT-:$KUBELET_PORT"
  net+=",guestfwd=tcp:10.0.2.100:6443-cmd:socat - TCP:127.0.0.1:$API_PORT"
  start qemu qemu-system-x86_64 -accel tcg,thread=multi -cpu "${CPU:-Nehalem}" -smp 2 -m 6G \
    -nodefaults -display none -no-reboot -serial stdio -nic "$net" -device virtio-rng-pci \
    -kernel "$WORK/vmlinuz" -initrd "$WORK/initrd.img" \
    -append "root=LABEL=root rw console=ttyS0 quiet mitigations=off net.ifnames=0 panic=1 init=/init" \
    -drive "file=$STATE/root.img,format=raw,if=virtio" \
    -drive "file=$STATE/volume.img,format=raw,if=virtio" \
    -virtfs "local,path=$STATE/share,mount_tag=share,security_model=none"
}
