RANDOM=7
for ((i = 0; i < 400; i++)); do a[i]=$RANDOM; done
for ((i = 0; i < ${#a[@]}; i++)); do
  for ((j = 0; j < ${#a[@]} - i - 1; j++)); do
    if [[ ${a[j]} -gt ${a[j + 1]} ]]; then t=${a[j]}; a[j]=${a[j + 1]}; a[j + 1]=$t; fi
  done
done
echo "${a[@]:0:5}"
