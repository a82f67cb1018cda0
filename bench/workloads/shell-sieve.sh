n=100000
for ((i = 2; i <= n; i++)); do
  ((composite[i])) && continue
  primes+=("$i")
  for ((j = i * i; j <= n; j += i * 50)); do composite[j]=1; done
done
echo "${#primes[@]} ${primes[-1]}"
