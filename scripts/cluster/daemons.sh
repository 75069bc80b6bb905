#!/bin/bash
# Runs the cluster's six daemons, and ends with the first that ends.
set -euo pipefail
cd "$FOLDER"

start() {
  local name=$1
  shift
  "$@" >"log/$name.log" 2>&1 &
}

start containerd containerd --config containerd.toml
start etcd etcd --data-dir /run/etcd --unsafe-no-fsync
start apiserver kube-apiserver --etcd-servers=http://127.0.0.1:2379 \
  --advertise-address="$ADDRESS" --service-cluster-ip-range=10.202.0.0/24 \
  --authorization-mode=Node,RBAC --client-ca-file=ca.crt \
  --tls-cert-file=admin.crt --tls-private-key-file=admin.key \
  --kubelet-client-certificate=admin.crt --kubelet-client-key=admin.key \
  --kubelet-preferred-address-types=InternalIP \
  --service-account-key-file=ca.crt --service-account-signing-key-file=ca.key \
  --service-account-issuer=https://kubernetes.default.svc

# The others would pause for seconds after a failed first request.
until kubectl --kubeconfig=admin.json get --raw=/readyz >/dev/null 2>&1; do
  kill -0 $!
  sleep 0.5
done

alone=(--kubeconfig=admin.json --leader-elect=false --secure-port=0)
start scheduler kube-scheduler "${alone[@]}"
controllers=daemonset,deployment,garbagecollector,job,namespace,nodelifecycle,replicaset
controllers+=,resourcequota,serviceaccount,ttl-after-finished
start controllers kube-controller-manager "${alone[@]}" --controllers="$controllers"
# In a user namespace of its own, it accepts that it cannot set those sysctls.
start kubelet unshare --user --map-root-user \
  kubelet --config=kubelet.json --kubeconfig=admin.json --node-ip="$ADDRESS"
wait -n
